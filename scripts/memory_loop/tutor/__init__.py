"""The tutor: a spaced quiz on whether a person still knows their lessons."""
