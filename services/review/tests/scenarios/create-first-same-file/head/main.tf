resource "local_file" "f" {
  filename = "a.txt"
  content  = "2"
  lifecycle {
    create_before_destroy = true
  }
}
