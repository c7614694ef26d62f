"""Dataset adapters. Every quirk of a dataset ends here; the rest of bgbench sees only `Sequence`."""
