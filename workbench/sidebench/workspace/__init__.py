"""What is open and what the user did to it. Nothing here imports Qt."""
