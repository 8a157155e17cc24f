"""How a person reviews a draft, be it a correction or a monitor."""
