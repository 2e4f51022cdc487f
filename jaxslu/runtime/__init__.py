"""The devices: their mesh, compilation, precision and memory."""
