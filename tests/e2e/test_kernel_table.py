from kernel_table import PAGE, page

from operator_cases import cases


def test_the_docs_list_the_kernels_that_the_server_has(server):
    assert page(server.json("kernels")["kernels"]) == PAGE.read_text()


def test_every_kernel_has_a_case_in_the_benchmark(server):
    kernels = {(kernel["domain"], kernel["op"]) for kernel in server.json("kernels")["kernels"]}
    assert kernels - {(case.domain or "ai.onnx", case.op) for case in cases()} == set()
