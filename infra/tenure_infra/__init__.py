"""The CDK constructs and the stack. `tenure_infra.stack.TenureSystem` is the whole system."""
