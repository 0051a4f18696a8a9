variable "generation" {}

resource "random_id" "suffix" {
  byte_length = 4
  keepers     = { generation = var.generation }
}

output "suffix" {
  value = random_id.suffix.hex
}
