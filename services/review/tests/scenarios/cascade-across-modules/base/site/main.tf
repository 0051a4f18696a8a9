variable "name" {}

locals {
  host = "${var.name}.example.test"
}

resource "null_resource" "host" {
  triggers = { host = local.host }
}
