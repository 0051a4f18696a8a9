resource "random_id" "node" {
  count       = 2
  byte_length = 4
}

resource "terraform_data" "agent" {
  count = 2

  lifecycle {
    replace_triggered_by = [random_id.node[count.index]]
  }
}
