"""Do the lessons help? Three arms that differ only in knowledge."""
