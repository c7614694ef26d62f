"""What can be named in a setting, and checking the values that it is given."""
