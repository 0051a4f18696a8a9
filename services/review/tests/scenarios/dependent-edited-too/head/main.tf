resource "random_id" "suffix" {
  byte_length = 6
}

resource "local_file" "edge" {
  filename = "edge.txt"
  content  = "border-${random_id.suffix.hex}"
}

resource "local_file" "core" {
  filename        = "core.txt"
  content         = "core-${random_id.suffix.hex}"
  file_permission = "0600"
}
