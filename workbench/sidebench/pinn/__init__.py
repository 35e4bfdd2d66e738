"""Times the network's kernel suite and trains the network, for the command line and the window."""
