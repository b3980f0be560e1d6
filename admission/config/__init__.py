"""What an operator configures: the rules' modes, and the files that are reloaded."""
