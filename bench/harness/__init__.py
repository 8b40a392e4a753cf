"""What bench/compare and bench/table share."""
