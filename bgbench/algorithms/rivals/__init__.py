"""The methods that a new one is compared with. docs/methods.md lists where each departs from its paper."""
