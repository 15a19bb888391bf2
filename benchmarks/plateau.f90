! The unitation model of the sloping plateau (a = b = 5) for AUTO-07p, with analytic derivatives.
! PAR(1) is the mutation rate, PAR(2) the crossover rate and PAR(3) the plateau's width k.

module plateau
  implicit none
  double precision, allocatable :: tensor(:, :, :), choose(:, :), mutation(:, :), by_rate(:, :), fitness(:)
  double precision :: cached_rate = -1
contains
  subroutine prepare(l, k)
    integer, intent(in) :: l, k
    integer :: u, v, w, c
    allocate (tensor(0:l, 0:l, 0:l), choose(0:l, 0:l), mutation(0:l, 0:l), by_rate(0:l, 0:l), fitness(0:l))
    choose = 0
    choose(:, 0) = 1
    do u = 1, l
      choose(u, 1:) = choose(u - 1, 1:) + choose(u - 1, :l - 1)
    end do
    tensor = 0
    do u = 0, l
      fitness(u) = merge(11d0, 5 + dble(l - u)/l, u < k)
      do v = 0, l
        do c = max(0, u + v - l), min(u, v)
          w = u + v - 2*c
          tensor(c:c + w, v, u) = tensor(c:c + w, v, u) &
                                  + choose(u, c)*choose(l - u, v - c)/choose(l, v)*0.5d0**w*choose(w, 0:w)
        end do
      end do
    end do
  end subroutine

  subroutine set_rate(l, rate)
    integer, intent(in) :: l
    double precision, intent(in) :: rate
    double precision :: chance(0:l), term
    integer :: u, up, down
    if (rate == cached_rate) return
    cached_rate = rate
    chance = [(rate**u*(1 - rate)**(l - u), u=0, l)]
    mutation = 0
    by_rate = 0
    do u = 0, l
      do down = 0, u
        do up = 0, l - u
          term = choose(u, down)*choose(l - u, up)*chance(up + down)
          mutation(u - down + up, u) = mutation(u - down + up, u) + term
          by_rate(u - down + up, u) = by_rate(u - down + up, u) + term*(up + down - l*rate)
        end do
      end do
    end do
    by_rate = by_rate/(rate*(1 - rate))
  end subroutine
end module

subroutine func(n, p, icp, par, ijac, image, dfdu, dfdp)
  use plateau
  implicit none
  integer, intent(in) :: n, icp(*), ijac
  double precision, intent(in) :: p(0:n - 1), par(*)
  double precision, intent(out) :: image(0:n - 1)
  double precision, intent(inout) :: dfdu(0:n - 1, 0:n - 1), dfdp(0:n - 1, *)
  double precision :: half(0:n - 1, 0:n - 1), s(0:n - 1), crossed(0:n - 1), child(0:n - 1), along(0:n - 1), mean
  integer :: u
  if (.not. allocated(tensor)) call prepare(n - 1, nint(par(3)))
  call set_rate(n - 1, par(1))
  mean = dot_product(fitness, p)
  s = fitness*p/mean
  half = 0
  do u = 0, n - 1
    half = half + s(u)*tensor(:, :, u)
  end do
  crossed = matmul(half, s)
  child = par(2)*crossed + (1 - par(2))*s
  image = matmul(mutation, child)
  if (ijac == 0) return
  half = 2*par(2)*half
  along = child + par(2)*crossed
  do u = 0, n - 1
    half(u, u) = half(u, u) + 1 - par(2)
    half(:, u) = (half(:, u) - along)*fitness(u)/mean
  end do
  dfdu = matmul(mutation, half)
  if (ijac == 1) return
  dfdp(:, 1) = matmul(by_rate, child)
  dfdp(:, 2) = matmul(mutation, crossed - s)
end subroutine

subroutine stpnt(n, p, par, t)
  implicit none
  integer, intent(in) :: n
  double precision, intent(inout) :: p(n), par(*)
  double precision, intent(in) :: t
  integer :: unit
  open (newunit=unit, file="start.txt")
  read (unit, *) par(1:3), p
  close (unit)
end subroutine

subroutine bcnd
end subroutine
subroutine icnd
end subroutine
subroutine fopt
end subroutine
subroutine pvls
end subroutine
