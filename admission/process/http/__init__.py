"""An HTTP port that stays within its bounds, whatever its clients do."""
