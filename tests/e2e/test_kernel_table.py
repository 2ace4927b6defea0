from kernel_table import PAGE, page


def test_the_docs_list_the_kernels_that_the_server_has(server):
    assert page(server.json("kernels")["kernels"]) == PAGE.read_text()
