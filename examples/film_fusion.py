"""A fusion of your own: the picture scales and shifts every source annotation (Perez et al. 2018).

From this folder:

    PYTHONPATH=. limner train cgru --data DIR --out RUN --set model.fusion=film_fusion:Film
    PYTHONPATH=. limner translate "A bat." --image bat.jpg --model RUN --trust-code
"""

from torch import Tensor, nn

from limner.nets.seq2seq.fusion import Fusion, Picture, Widths


class Film(Fusion):
    def __init__(self, widths: Widths) -> None:
        super().__init__(widths)
        self.project = nn.Linear(widths.pooled, 2 * widths.words)
        nn.init.zeros_(self.project.weight)

    def annotate(self, words: Tensor, picture: Picture) -> Tensor:
        scale, shift = self.project(picture.pooled)[:, None].chunk(2, -1)
        return words * (1 + scale) + shift
