"""How tables are fitted."""

from dataclasses import dataclass

from tetrisai.evaluators.tables import FEATURES


@dataclass(frozen=True)
class Recipe:
    backups: int = 4_000_000
    features: tuple[str, ...] = FEATURES
    first_rate: float = 0.2
    last_rate: float = 0.005
    discount: float = 0.02
    tilt: float = 1.15

    def rate_at(self, backups: int) -> float:
        """It falls geometrically, and is rounded, as processors differ in a power's last bit."""
        share = min(backups / self.backups, 1.0)
        return float(f"{self.first_rate * (self.last_rate / self.first_rate) ** share:.4g}")
