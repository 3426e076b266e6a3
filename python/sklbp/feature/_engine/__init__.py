"""What every descriptor shares: its parameters, its rings, and the call into the Rust core."""
