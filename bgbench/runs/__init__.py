"""Plans units of work, runs them on an engine, and stores what they find."""
