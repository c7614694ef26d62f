"""The levels of a truth image. They are changedetection.net's; every adapter translates to them."""

BACKGROUND = 0
SHADOW = 50  # scored as background
OUTSIDE = 85  # not scored
UNKNOWN = 170  # not scored
FOREGROUND = 255
