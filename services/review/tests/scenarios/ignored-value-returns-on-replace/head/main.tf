resource "random_string" "code" {
  length  = 12
  keepers = { round = "2" }

  lifecycle {
    ignore_changes = [length]
  }
}
