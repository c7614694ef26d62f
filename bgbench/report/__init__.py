"""Pictures, plots and the HTML report, all drawn from the store."""
