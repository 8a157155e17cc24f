"""The whole product on sample lessons, in a scratch folder."""
