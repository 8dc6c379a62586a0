import torch
from torch.nn import functional

from fractaldb_gen.training.layers import dense


def test_the_convolution_that_avx512_takes_is_the_matrix_product(monkeypatch):
    monkeypatch.setattr(dense, "_HAS_AVX512", True)
    torch.manual_seed(0)
    inputs = [torch.randn(shape, requires_grad=True) for shape in [(4, 8, 5), (7, 5), (7,)]]

    def result_and_gradients(product):
        out = product(*inputs)
        return out, *torch.autograd.grad(out.square().sum(), inputs)

    ours, plain = map(result_and_gradients, (dense.linear, functional.linear))
    torch.testing.assert_close(ours, plain, rtol=1e-4, atol=1e-4)
