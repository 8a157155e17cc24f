"""The monitors that a person has reviewed, for the audit and for `obeys`."""
