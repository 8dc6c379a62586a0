"""Why a detector will not box a cloud."""

from fractaldb_gen.core.errors import UsageError


class UnlikeCloudError(UsageError):
    """A cloud is not like those that a detector has learnt from."""

    def __str__(self) -> str:
        return "The cloud seems to lie on its side, or to be at a scale that the model lacks."


class UnclearCloudError(UnlikeCloudError):
    """It may be right as it is. `doubts` has what it does not show: "up", "unit" or both."""

    def __init__(self, doubts: list[str]) -> None:
        super().__init__(doubts)
        self.doubts = doubts

    def __str__(self) -> str:
        questions = {"up": "which way is up", "unit": "what its unit is"}
        unknown = " or ".join(questions[doubt] for doubt in self.doubts)
        return f"The cloud does not show clearly {unknown}."


class LyingCloudError(UnlikeCloudError):
    """It lies on its side or is upside down. `up` is its axis that points up, such as "-y"."""

    def __init__(self, up: str) -> None:
        super().__init__(up)
        self.up = up

    def __str__(self) -> str:
        return f"The cloud is not upright: its {self.up} axis points up, and not its z."


class ScaleError(UnlikeCloudError):
    """The things in it are `too` "large" or "small"."""

    def __init__(self, span: float, too: str) -> None:
        super().__init__(span, too)
        self.span = span
        self.too = too

    def __str__(self) -> str:
        return (
            f"The cloud spans {self.span:,.2f} m, and at that scale the things in it look too "
            f"{self.too} for the model."
        )
