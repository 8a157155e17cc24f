"""Whether a transcript shows what was asked. Pure, but for scripts and the judge, which the caller runs."""
