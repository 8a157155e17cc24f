"""The whole product on sample rules, in a scratch folder."""
