resource "null_resource" "guarded" {
  triggers = { a = "1", b = "2" }

  lifecycle {
    prevent_destroy = !false
  }
}

resource "null_resource" "same" {
  triggers = { a = "1", b = "2" }

  lifecycle {
    ignore_changes = [triggers.b, triggers.a]
  }
}

resource "null_resource" "wider" {
  triggers = { a = "1", b = "2" }

  lifecycle {
    ignore_changes = [triggers]
  }
}
