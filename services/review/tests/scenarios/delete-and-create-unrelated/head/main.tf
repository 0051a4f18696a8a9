resource "local_file" "robots" {
  filename = "robots.txt"
  content  = "User-agent: *"
}
