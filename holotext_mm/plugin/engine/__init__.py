"""The training engine: loop, optimizer, scheduler, hooks and checkpoints."""
