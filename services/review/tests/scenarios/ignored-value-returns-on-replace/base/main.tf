resource "random_string" "code" {
  length  = 8
  keepers = { round = "1" }

  lifecycle {
    ignore_changes = [length]
  }
}
