resource "aws_security_group" "edge" {
  name_prefix = "edge-"
  description = "Edge"

  lifecycle {
    create_before_destroy = true
  }
}
