"""Makes other versions of the rule files: without a rule, or with only some of their changes. Pure."""
