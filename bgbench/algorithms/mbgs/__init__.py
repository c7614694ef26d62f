"""Model-based background subtraction (Krüger, Anderson and Prehn): only learned shapes are foreground."""
