resource "local_file" "motd" {
  filename = "motd.txt"
  content  = "Welcome aboard"
}
