class Scorer:
    def __init__(
        self,
        moves: memoryview,
        rows: memoryview,
        features: memoryview,
        weights: memoryview,
        priors: memoryview[float],
    ) -> None: ...
    def scores(self, text: bytes) -> list[float]: ...
