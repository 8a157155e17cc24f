"""Which rules are worth their tokens? Ablation measures one, and prune finds those that can go together."""
