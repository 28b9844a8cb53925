"""What the processor that the kernels are compiled for can do. Nothing else asks."""

from llvmlite import binding
from numba import config
from numba.core import codegen


def _has(feature: str) -> bool:
    features = config.CPU_FEATURES  # None unless the user has overridden the host's
    if features is None:
        features = codegen.get_host_cpu_features()
    return f"+{feature}" in features.split(",")


# Every 64-bit ARM has NEON, and llvmlite for macOS reports no features at all.
HAS_NEON = binding.get_process_triple().startswith(("aarch64", "arm64"))

LANES = 16 if _has("avx512f") else 8
COUNTS_BITS = _has("avx512vpopcntdq")  # of whole lanes, in one instruction
COUNTS_ZEROS = _has("avx512cd") or HAS_NEON
SHUFFLES_BYTES = _has("avx2") or HAS_NEON
