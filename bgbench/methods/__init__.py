"""The contract of a method, and the adapters that bring every kind of method to one form."""
