resource "aws_security_group" "clients" {
  name        = "clients"
  description = "Cache clients"
}

resource "aws_security_group" "cache" {
  name = "cache"

  dynamic "ingress" {
    for_each = [6379]
    content {
      protocol        = "tcp"
      from_port       = ingress.value
      to_port         = ingress.value
      security_groups = [aws_security_group.clients.id]
    }
  }
}
