class Scorer:
    def __init__(
        self,
        moves: memoryview,
        rows: memoryview,
        features: memoryview,
        weights: memoryview,
        priors: memoryview[float],
    ) -> None: ...
    def leaders(self, text: bytes, margin: float) -> list[tuple[int, float]]: ...
