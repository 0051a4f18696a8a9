resource "random_id" "suffix" {
  byte_length = 4
}

resource "null_resource" "host" {
  triggers = { name = format("edge-%s", random_id.suffix.hex) }
}
