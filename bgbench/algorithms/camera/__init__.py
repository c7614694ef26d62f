"""What a camera does to the whole frame: shake, and changes of light, colour or view."""
