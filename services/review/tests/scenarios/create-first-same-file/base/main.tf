resource "local_file" "f" {
  filename = "a.txt"
  content  = "1"
  lifecycle {
    create_before_destroy = true
  }
}
