"""The two small nets and their training. Only this package needs PyTorch."""
