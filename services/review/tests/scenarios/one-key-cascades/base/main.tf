resource "random_id" "suffix" {
  byte_length = 4
}

resource "null_resource" "host" {
  triggers = {
    name = "edge-${random_id.suffix.hex}"
    size = "small"
  }
}
