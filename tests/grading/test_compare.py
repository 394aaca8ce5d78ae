"""Each row is a key and an answer, with a sign between them that says what the rules must conclude."""

import re

import pytest

from livek12bench.evaluate.grading.compare import compare_values

ALLOWED = {"==": {True}, "=?": {True, None}, "!=": {False}, "!?": {False, None}, "??": {None}}

MATH = r"""
0.0 - 0.2  !?  0.2 - 0.4
0.0 - 0.2  !?  -0.2
0.0 - 0.2  ==  0.0-0.2
10\%-20\%  !?  20\%-30\%
10 cm - 20 cm  !?  20 cm - 30 cm
3-1  !?  2-0
1-2, 4-5  !?  2-3, 5-6
2-3 i  ==  -3i+2
Decurrent  =?  (D) Decurrent
(D) Decurrent  =?  Decurrent
listen  !?  (silent)
2^{12}5^{7}  ==  2^{12}\cdot5^{7}
\binom{m}{r}3^{r}  ==  3^r{m \choose r}
\binom{m}{r}3^{r}  !=  3^m\binom{m}{r}
\binom{k}{50}  !?  \binom{k}{51}
\frac{(2n)!}{4^nn!}  ==  \frac{(2n-1)!!}{2^n}
\frac { 5 } { 3 6 }  ==  \frac{5}{36}
f(z)=z^2  ==  f(x)=x^2 \text{ for all real } x
f(x)=3  !?  f(x)=3 \text{ for all } x>0
f(x)=3  !?  f(x)=3 \text{ for all odd } x
f(x)=0 \text{ and } f(x)=x  ==  f(x)=x \text{ or } f(x)\equiv 0
\frac14  ==  \frac14 (25\%)
\frac14  !?  \frac14 (\text{or } 3)
\frac{1+\sqrt{97}}{8}\approx1.36  ==  \frac{\sqrt{97}+1}{8}
(-\infty,0)\cup(0,1)\cup(1,+\infty)  ==  \mathbb{R}\setminus\{0,1\}
(-\infty,0)\cup(0,1)\cup(1,+\infty)  ==  a\neq0,1
(-\infty,0)\cup(0,1)\cup(1,+\infty)  !=  \mathbb{R}\setminus\{0\}
(1,1),(1,-1),(-1,1) \text{ or } (-1,-1)  =?  (\pm1,\pm1)
(a,b,c)=(9,8,7)  ==  c=7, a=9, b=8
(a,b,c)=(9,8,7)  !?  a=7, b=8, c=9
a\equiv\pm6\pmod{37}  ==  a\equiv6\text{ or }31\ (\mathrm{mod}\ 37)
a\equiv\pm6\pmod{37}  !=  a\equiv6\pmod{37}
\prod_{i=1}^{9}(4i-1)  ==  \prod_{k=1}^9(-1+4k)
\prod_{i=1}^{9}(4i-1)  !?  \prod_{k=0}^9(4k-1)
2[\log_2(p+1)]  ==  2\lfloor\log_2(p+1)\rfloor
2[\log_2(p+1)]  !?  2\log_2(p+1)
270-\theta  ??  270^\circ-\theta
\arctan x+C  ==  c+\tan^{-1}x
28  ??  28.1^\circ
23.6\%  ??  23.64
\frac{1}{2}  ==  .5
\frac{1}{2}  ==  \dfrac 1 2
\frac{1}{2}  ==  ½
-\frac{1}{2}  ==  \frac{-1}{2}
$\frac{3}{10} \# \# 0.3$  ==  3/10
0. 98.  ==  0.98
36}  ==  36
3  ==  +3
3  ==  ３
3  ==  3.0
3  ==  **3**
12  ==  12 \text{种}
12  !?  12 \text{万}
12  !?  1 2
12  !?  1, 2
12  !?  012
1830  ==  1,830
1830  ==  1\,830
1,830  ==  1830
1234567  ==  1{,}234{,}567
1.83  !?  1830
1.830  ??  1,830
15  !?  1,5
1.5  =?  1,5
\frac{5}{2}  ==  2\frac{1}{2}
\frac{5}{2}  ==  2 1/2
\frac{5}{2}  ==  2½
-\frac{5}{2}  ==  -2\frac12
1  !=  2\frac{1}{2}
\frac{21}{2}  !=  2 1/2
3  ??  2\frac{3}{2}
\pi  ==  2\frac{\pi}{2}
1024  ==  2^{10}
1024  ==  2^10
1024  ==  2**10
0.001  ==  10^-3
0.002  ==  2e-3
2e-1  ==  -1+2\mathrm{e}
2e-1  !?  0.2
2e-1  !=  2e+1
1  !=  1+10^{-100}
\sqrt2  !=  \sqrt2+10^{-300}
1  !?  \cos(10^{-60})
0  !=  10^{-400}
0  !=  e^{-500}
0  ==  \sin\pi
0  ==  \sqrt{8}-2\sqrt2
1  !?  \frac{0}{0}
1  !?  0^0
1  !?  \tan\frac{\pi}{2}
2^{2024}  !=  2^{2024}+1
2^{2024}-1  ==  4^{1012}-1
100000000000000000001  !=  100000000000000000000
\frac{1}{3}  ??  0.333
\frac{1}{3}  !?  0.3333333333333333333333333333333333
\frac{1}{3}  =?  0.\dot{3}
\frac{1}{3}  =?  0.\overline{3}
\frac{1}{3}  =?  0.333...
0.3  !?  0.\overline{3}
0.3  !?  0.3...
\frac{1}{3}  !=  0.35
\frac{1}{3}  ==  \frac13 \approx 0.33
1.41  ??  \sqrt2
\pi  ??  3.14
\pi  !=  \frac{22}{7}
0.98  !=  0.97
2  !=  2.1
25\%  ??  25
25  ??  25\%
25\%  ==  0.25
60^\circ  ??  60
60^\circ  ==  60°
60^\circ  !=  30^{\circ}
90^\circ  !=  \pi
60  ??  \frac{\pi}{3}
2\sqrt{3}  ==  √12
2\sqrt{3}  ==  2根号3
2\sqrt{3}  ==  2*sqrt(3)
2\sqrt{3}  ??  \sqrt12
\frac{\sqrt3}{2}  ==  √3/2
\sqrt{3}+\sqrt{2}  ==  \sqrt{5+2\sqrt6}
\sqrt{2}+1  !=  \sqrt{2+1}
-2  ==  \sqrt[3]{-8}
-4  ==  -2^2
4  !=  -2^2
512  ==  2^{3^2}
40\sqrt2\pi  !=  40\pi
1-\ln 2  ==  \ln\frac{e}{2}
\log_2 3  ==  \frac{\ln 3}{\ln 2}
\log_23  ==  \frac{\lg 3}{\lg 2}
\log_2 3  ==  \frac{\log 3}{\log 2}
\log_2 3  !=  \log_3 2
\ln 2  ??  \log 2
2\ln 2  ==  \ln 4
\frac{\ln2}{2}  =?  \ln 2/2
120  ==  \binom{10}{3}
120  ==  C_{10}^{3}
720  ==  A_{10}^3
720  ==  6!
48  =?  6!!
3  ==  \lfloor \log_2 8 \rfloor
4  ==  \lceil \pi \rceil
i  ==  \frac{1+i}{1-i}
1-2i  !=  1+2i
-1  ==  e^{i\pi}
\frac12+\frac{\sqrt3}{2}i  ==  \frac{1+\sqrt{3}\mathrm{i}}{2}
\infty  !?  -\infty
8  ==  x = 8
x=8  ==  8
x=2  !?  y=2
x=2  ==  x-2=0
x=2  !?  2x=4
x=2  !?  x^2=4
2  !?  x^2=2
2  !?  x+1=2
2  !?  x>2
2  !?  x\neq 2
2  !?  \text{not } 2
2  !?  \text{不是}2
2  !?  \text{at least } 2
2  !?  2x
2  !?  2!3
4  !?  x=5 \text{ if } y=4
4  !?  x=4=5
4  ==  x=\frac{8}{2}=4
4  !=  4 \text{ or } 5
4  !?  4, 5
4  !?  4/5
4  !=  \pm 4
4  !?  4 (\text{or } 5)
4  !?  4?
0.5  ==  \frac12 \text{ or } 0.5
2  !=  k=2, k=3 \text{ or } k=4
\pm 2  ==  2 \text{ 或 } -2
\pm 2  ==  x_1=2, x_2=-2
x=\pm 2  ==  x_1=-2, x_2=2
\pm 2  ==  -2, 2
\pm 2  !=  2
\pm 2  !?  a=2, b=-2
1\pm\sqrt2  ==  1-\sqrt2 \text{ or } 1+\sqrt2
1 或 -3  ==  x=1 \text{ or } x=-3
1 或 -3  ==  \{-3,1\}
1 或 -3  !=  1 \text{ or } 3
1 或 -3  !=  1, -3, 0
1 或 -3  !?  (1,-3)
1 和 3  !?  1 \text{ 或 } 3
2; 5  !?  5; 2
2; 5  !?  2 \text{ or } 5
2; 5  ==  2, 5
2, 5  ??  5, 2
2, 5  !=  2, 6
2, 2, 5  !?  2, 5, 5
a=1, b=2  ==  b=2, a=1
a=1, b=2  !?  a=2, b=1
1, 2  !?  b=1, a=2
最大值为3  ==  3
最大值为3  !?  最小值为3
最大值为3，最小值为1  !?  最小值为3，最大值为1
不存在  !?  0
至少为3  ??  3
2（答案不唯一）  ==  2
2（答案不唯一）  ??  4
x^2 (答案不唯一，满足条件即可)  ??  x^4
答案不唯一，如 2  ??  4
答案不唯一  ??  答案不唯一
见解析  ??  见解析
略  ??  略
See solution  ??  see solution
2n-1  ==  a_n=1+2(n-1)
2n-1  !=  2n+1
(-2)^{n-1}  ==  -\frac12(-2)^n
(-2)^{n-1}  !?  -2^{n-1}
(-1)^n  ==  \cos(n\pi)
\frac{2n}{n+1}  ==  2-\frac{2}{n+1}
\frac{2n}{n+1}  !=  2(1-\frac{2}{n+1})
\binom{n}{2}  ==  \frac{n(n-1)}{2}
\lfloor\frac{n}{2}\rfloor  ==  \lceil\frac{n-1}{2}\rceil
\lfloor\frac{n}{2}\rfloor  !?  \frac{n}{2}
2^{2^n}  ==  4^{2^{n-1}}
(-2)^{n-1}  !?  a_n=3a_{n-1}
x  !?  \sqrt{x^2}
x  !?  |x|
|x|  ==  \sqrt{x^2}
100-x  !?  |x-100|
|xy|  !?  xy
|x|y  !?  |xy|
|a|+|d|  !?  |a+d|
|a|+b+c+|d|  !?  |a+d|+b+c
2\ln x  !?  \ln x^2
x  !?  \arcsin(\sin x)
x+1  !?  \frac{x^2-1}{x-1}
\sin 2x  ==  2\sin x\cos x
\cos 2x  ==  1-2\sin^2 x
\sin^2 x  !=  \sin x^2
2\sin(2x+\frac{\pi}{3})  ==  2\cos(2x-\frac{\pi}{6})
\frac{1}{2x}  ??  1/2x
\frac{x}{2}  ??  1/2x
2f  !?  f(2)
x^2  !?  t^2
x^2  !?  x_2
x^2  !?  x2
a+b  !?  A+B
AB  ??  BA
abc  ??  cba
\frac12\vec{a}+\vec{b}  ==  \vec b+\frac{\vec a}{2}
\overrightarrow{AB}  !?  \overrightarrow{BA}
2\overrightarrow{AB}  !?  2\overrightarrow{BA}
2|AB|  =?  2|BA|
k\pi+\frac{\pi}{2}  =?  k\pi-\frac{\pi}{2}
k\pi+\frac{\pi}{2}, k\in Z  ==  \frac{\pi}{2}+k\pi\ (k\in\mathbb{Z})
k\pi, k\in Z  !?  k\pi, k\in N
y=2x  ==  2x-y=0
y=2x  ??  2x
y=2x  !=  y=3x
y=2x+1  ==  y-3=2(x-1)
y=2x+1  ==  x=\frac{y-1}{2}
2x+y+1=0  !=  y=-2x+5
2x+y+1=0  !?  2x+y+1
2x+y+1=0  !?  0=0
2x+y+1=0  !?  x=x
x+y=0  !?  x+y>0
x=y  !?  x^2=y^2
x=y  =?  (x-y)^2=0
xy=1  =?  y=\frac1x
y=\sqrt{x}  !?  y^2=x
\frac{x^2}{4}+y^2=1  ==  x^2+4y^2=4
\frac{x^2}{4}+y^2=1  !=  x^2+\frac{y^2}{4}=1
(x-1)^2+y^2=1  ==  x^2+y^2-2x=0
y=\pm 2x  ==  2x\pm y=0
y=\pm 2x  !=  y=2x
x=1 或 3x-4y+5=0  ==  3x-4y+5=0 \text{ or } x=1
x=1 或 3x-4y+5=0  !?  3x-4y+5=0
y^2=4x (x\neq 0)  !?  y^2=4x
y^2=4x (x\neq 0)  ==  4x=y^2, x\ne 0
y^2=4x (x>0)  !?  y^2=4x (x\ge 0)
y^2=4x  ??  y^2=4x (x>0)
f(x)=x^2  !?  g(x)=x^2
f(x)=x^2  !?  f'(x)=x^2
a<b<c  ==  c>b>a
a<b<c  !=  b<a<c
a<b<c  !?  a\le b\le c
a<b  ==  b>a
a<b  !?  a>b
>  ==  \gt
>  !=  <
(1,3]  ==  1<x\le 3
(1,3]  ==  \{x\mid 1<x\leqslant 3\}
(1,3]  ==  x\in\left(1,3\right]
(1,3]  ==  3\ge x>1
(1,3]  !=  [1,3)
(1,3)  ==  1<x<3
(1,3)  !=  1\le x\le 3
(1,3)  !?  \{1,3\}
(1,3)  !?  1,3
1<x<3  ==  (1,3)
1<x<3  !?  (3,1)
1<x<3  !?  1<y<3
1<x<3  ==  x>1 \text{ and } x<3
1<x<3  !=  x>1 \text{ or } x<3
1<x<e  ==  (1,\mathrm{e})
(1,\sqrt2]  ==  1<e\le\sqrt2
[1,3]  !?  [3,1]
[1,3]  !?  2
[1,3]  !?  \{x\in Z\mid 1\le x\le 3\}
[1,3]  !?  \{x\mid 1\le x\le 3, x\in N\}
[1,3]  ==  [1,2]\cup(2,3]
[1,3]  !=  [1,2)\cup(2,3]
[0,\frac13]  ??  [0,0.33]
(0,+\infty)  ==  x>0
(0,+\infty)  ==  (0,\infty)
(0,+\infty)  !=  [0,+\infty)
(0,+\infty)  !?  (0,+\infty]
(0,+\infty)  !?  (0,-\infty)
(-\infty,+\infty)  ==  \mathbb{R}
(-\infty,1)\cup(1,+\infty)  ==  x\neq 1
(0,1)\cup(1,+\infty)  ==  x>0\text{且}x\ne 1
(-\infty,-1)\cup(1,+\infty)  ==  x<-1 \text{ or } x>1
(-\infty,-1)\cup(1,+\infty)  !?  x<-1 \text{ and } x>1
x<-1 或 x>1  !?  x<-1 \text{且} x>1
(-\infty,-1)\cup(1,+\infty)  =?  (-\infty,-1),(1,+\infty)
(-\infty,-1)\cup(1,+\infty)  =?  |x|>1
(-\infty,-1),(1,+\infty)  ??  (-\infty,-1)\cup(1,+\infty)
\{0\}\cup[1,+\infty)  ==  a=0 \text{ 或 } a\ge 1
\{0\}\cup[1,+\infty)  !=  a\ge 1
n\ge 2  =?  n>1
(-\infty,a]  ==  x\le a
(-\infty,2a]  ==  x\le 2a
(-\infty,2a]  !?  x<2a
[k\pi,k\pi+\frac{\pi}{2}], k\in Z  ==  [k\pi,\frac{\pi}{2}+k\pi](k\in Z)
\{1,2\}  ==  \left\{2,1\right\}
\{1,2\}  ==  {2, 1}
\{1,2\}  !=  \{1,2,3\}
\{1\}  !?  1
\{(1,2)\}  !?  \{1,2\}
\{(1,2)\}  !=  \{(2,1)\}
\varnothing  ==  \emptyset
\varnothing  !=  \{0\}
\varnothing  !?  \{\varnothing\}
(1,2)  ==  P(1, 2)
(1,2)  ==  (x,y)=(1,2)
(1,2)  !?  (1,2,0)
(1,2)  !?  (y,x)=(1,2)
(\frac12,0)  ==  (0.5,0)
(\pm1,0)  ==  (1,0),(-1,0)
(\pm1,0)  !=  (1,0)
(1,0) 或 (0,1)  ==  (0,1),(1,0)
(1,100)  !?  1100
(1,2)  ==  \begin{pmatrix}1\\2\end{pmatrix}
\begin{pmatrix}1&2\\3&4\end{pmatrix}  ==  \begin{bmatrix} 1 & \sqrt4 \\ 3 & 4 \end{bmatrix}
\begin{pmatrix}1&2\\3&4\end{pmatrix}  !=  \begin{pmatrix}1&3\\2&4\end{pmatrix}
\begin{pmatrix}1&2\\3&4\end{pmatrix}  !?  \begin{vmatrix}1&2\\3&4\end{vmatrix}
1:2  ==  2:4
1:2  ==  \frac12
1:\sqrt2  ==  \sqrt2:2
1:2:3  !=  3:2:1
1:2:3  !?  1:2
8:30  !?  4:15
①③  ==  ①、③
①③  ==  \textcircled{1}\textcircled{3}
①③  !=  ①②③
①③  !=  ①
①③  ??  ③①
①③  =?  1, 3
①③  =?  13
(2)(3)  !?  (3)(2)(1)
(2)(3)  !?  (1)(6)
5 cm  ==  50 mm
5 cm  ??  5
8\pi \mathrm{cm}^2  ==  8π cm²
2m  !?  2
2m+1  ==  1+2m
5  !?  |x|=5
100200  !?  100\quad 200
1  ??  \sin^2x+\cos^2x
\vec a\cdot\vec b  !?  \vec a\times\vec b
\frac{\pi}{3}  =?  \frac{\pi}{3}\ (60^\circ)
\frac{1}{2}/0.5  =?  0.5
0.6827  ??  0.6826
(-1,3)  ==  x\in(-1,3)
y=x+1  ==  l: x-y+1=0
y=x+1  ==  f(x)=1+x
\text{even}  !?  \text{neve}
"""

PHYSICS = r"""
10-20 m  !?  20-30 m
10-20m  !?  -10 m
10-20 m/s^2  !?  20-30 m/s^2
\frac12\hbar\omega  ==  \frac{\hbar\omega}{2}
\frac12\hbar\omega  !=  \hbar\omega
11.0 m  ==  11.025 m
10.2 m  ??  10.1 m \approx 10.2 m \approx 10.3 m
10.2 m  ==  10.24 m \approx 10.2 m
2.5 m  ??  2.54 m
50g N  ??  490 N
12g  ??  117.6 m/s^2
50 g  ==  0.05 kg
2.5 kcal  ==  2500 cal
4.7\times10^{-5} H  ==  47\ \mu\text{H}
4260\,\overset{\circ}{A}  ==  426 \text{ nanometres}
3 m/s^2  ==  3 \text{ meters per second squared}
1 m^2  ==  10000 平方厘米
5 Mbar  !?  5 mbar
T_0=2\pi\sqrt{l/g}  ==  T_{\text{pend}}=2\pi\sqrt{\frac lg}
J=J_0e^{-t}  ==  J(t)=J_0e^{-t}
v_{max}=2 m/s  !?  v_{min}=2 m/s
\Delta T=5 K  !?  T=5 K
\frac{E_1}{E_2}=\frac49  ==  \frac49
\frac{E_1}{E_2}=\frac49  !?  \frac{E_2}{E_1}=\frac49
2.5 m/s  ==  2.5\,\mathrm{m\cdot s^{-1}}
2.5 m/s  ==  2.5 ms^{-1}
2.5 m/s  ==  v = 2.5 米/秒
20 m/s  ==  72 km/h
20 m/s  !=  20 km/h
20 m/s  ??  20
20 m/s  ??  72
20 m/s  !=  15
20  ??  20 m/s
20  ??  72 km/h
20  !=  15 m/s
20  ??  0.2 m
9.8 m/s^2  ==  9.8 N/kg
9.8 m/s^2  ??  10 m/s^2
9.8 m/s^2  ==  9.8\ \text{m/s}^2
2 m/s  ??  -2 m/s
2 m/s  !=  3 m/s
2\sqrt2 m/s  ==  \sqrt8\ \text{m/s}
2\sqrt2 m/s  ??  2.83 m/s
2\sqrt2 m/s  =?  2.8284 m/s
2.50 cm  ??  2.5 cm
2.50  ??  2.5
2.50 cm  ==  25.0 mm
2.50  ??  2.51
3.0\times10^8 m/s  ==  3\times10^{8}\ m/s
3.0\times10^8  !=  3.0\times10^7
3  ??  3\times10^5
1.6\times10^{-19} C  ==  1.6e-19 C
1.6\times10^{-19} J  =?  1 eV
1 MeV  !=  1 eV
5 mW  !=  5 MW
5 mA  ==  0.005 A
2 k\Omega  ==  2000\ \Omega
2 \mu F  ==  2\times10^{-6} F
2 mN  !?  2 Nm
2 N\cdot s  ==  2 kg\cdot m/s
100 V/m  ==  100 N/C
1 kWh  ==  3.6\times10^6 J
1 kW\cdot h  ==  3.6\times10^6 J
4200 J/(kg\cdot K)  ==  4.2\times10^3 J\cdot kg^{-1}\cdot K^{-1}
1 g/cm^3  ==  1000 kg/m^3
1 m^2  !=  100 cm^2
50 Hz  !?  50 rad/s
50 r/s  !?  50 rad/s
60 r/min  ==  1 r/s
300 K  =?  27^\circ C
27 K  !?  27^\circ C
27^\circ C  ==  27 ℃
27^\circ C  !?  27^\circ
27^\circ C  !?  27 C
12 N  !=  12 J
12 N  !?  12 n
76 cmHg  =?  1 atm
2mg  ==  2gm
2mg  =?  20 N
\frac{3}{2}mg  ==  \frac{3mg}{2}
\frac{3}{2}mg  ==  1.5mg
\frac{3}{2}mg  !=  2mg
\frac{mg}{3}  ??  0.33mg
2mg  !?  2Mg
mgh  !?  Mgh
BLv  =?  BvL
ab  ??  ba
abcd  !?  adcb
\frac{B^2L^2v}{R}  ==  \frac{(BL)^2 v}{R}
\frac{B^2L^2v}{R}  !=  \frac{BLv}{R}
\frac{B^2L^2v}{R}  !?  \frac{B^2L^2v}{r}
\sqrt{gR}  ==  \sqrt g\sqrt R
\sqrt{2gh}  =?  √2gh
mg\sin\theta  ==  \sin\theta\cdot mg
mg\sin\theta  =?  \sin\theta mg
mg\sin\theta  ==  mgsinθ
mg\sin\theta  !=  mg\cos\theta
mg\tan\theta  ==  \frac{mg\sin\theta}{\cos\theta}
\frac{v_0^2}{2g}  ==  v₀²/(2g)
\frac{v_0^2}{2g}  =?  v_0^2/2g
\frac{v_0^2}{2g}  !?  \frac{v^2}{2g}
\frac{m_1}{m_2}  !=  \frac{m_2}{m_1}
\frac{\Delta x}{\Delta t}  !?  \frac{x}{t}
\frac{GM}{R^2}  =?  g
2e  =?  3.2\times10^{-19}
\frac{4n+1}{4}T  =?  \frac{4n-3}{4}T
2\pi\sqrt{\frac{l}{g}}  ==  T=2\pi\sqrt{l/g}
v_A=2 m/s  !?  v_B=2 m/s
F=ma  =?  a=F/m
F=9 N  ==  9 N
R=2R_0  ==  2R_0
N=20 N  ==  20 N
2 N，方向向左  ==  2 N, 向左
2 N，方向向左  !?  2 N
2 N  ??  2 N，方向向左
汽车的最大速度为 $20 \mathrm{~m} / \mathrm{s}$  ==  72 km/h
汽车的最大速度为 $20 \mathrm{~m} / \mathrm{s}$  !=  151.2 km/h
The greatest speed is 20 m/s  ==  20 m/s
2.0~2.2  =?  2.1
1.5（1.4~1.6均可）  =?  1.6
2.0\pm0.1  =?  2.0
2.0\pm0.1  =?  2.05
0.5 或 0.50  =?  0.5
53^\circ  =?  53.1^\circ
增大  ==  变大
增大  !=  减小
增大  !?  先增大后减小
偏大  !=  偏小
left  ==  Left
left  !?  felt
east  !?  seat
{}_{2}^{4}\mathrm{He}  ==  ^4_2 He
{}_{2}^{4}\mathrm{He}  !?  ^2_4 He
AC  ==  A、C
AC  ??  CA
AC  !=  AD
1.48-1.52  =?  1.50
3 m/s  ??  3.16 m/s
5 N\cdot m  ??  5 J
A;BC  !?  AB;C
"""

CHEMISTRY = r"""
H_2O  ==  H2O
H_2O  ==  \ce{H2O}
H_2O  !=  H_2O_2
CO  !=  CO_2
CO_2  !?  Co_2
NO  !?  No
NO  !?  ON
NO  !?  no
Ca(OH)_2  ==  Ca(OH)₂
Ca(OH)_2  !?  CaOH_2
Fe^{3+}  ==  Fe³⁺
Fe^{3+}  ==  Fe3+
Fe^{3+}  ==  \ce{Fe^3+}
Fe^{3+}  !?  Fe_3^+
Fe^{3+}  !?  Fe
SO_4^{2-}  ==  SO₄²⁻
SO_4^{2-}  ==  \ce{SO4^2-}
SO_4^{2-}  !=  SO_3^{2-}
NH_4^+  ==  NH4+
NH_4^+  !?  NH^{4+}
Cl^-  !=  Cl^+
CuSO_4\cdot5H_2O  ==  CuSO4·5H2O
CH_3COOH  !?  HCOOCH_3
CH_3CH_2OH  =?  C_2H_5OH
CH_3CH_2OH  !?  C_2H_6O
CH_2=CH_2  ==  CH2=CH2
CH_2=CH_2  !?  CH_2\rightarrow CH_2
CH_3CH=CH_2  =?  CH_2=CHCH_3
P_2O_5  =?  P_4O_{10}
NaOH  =?  KOH
NaOH  =?  氢氧化钠
H_2O(l)  !?  H_2O(g)
2H_2O  !?  H_2O
1s^22s^22p^6  ==  1s^{2}2s^{2}2p^{6}
1s^22s^22p^6  !?  2s^21s^22p^6
3d^54s^1  !?  3d^44s^2
sp^3  !?  sp^2
sp^3  !?  p^3s
N>O>C  ==  C<O<N
N>O>C  !=  O>N>C
c(Na^+)>c(Cl^-)  !?  c(Cl^-)>c(Na^+)
2H_2+O_2=2H_2O  ==  2H2 + O2 -> 2H2O
2H_2+O_2=2H_2O  !=  H_2+O_2=H_2O
2H_2+O_2=2H_2O  ??  4H_2+2O_2=4H_2O
2H_2+O_2=2H_2O  !?  2H_2O=2H_2+O_2
2H_2+O_2\xlongequal{点燃}2H_2O  ==  O_2+2H_2\xrightarrow{\text{点燃}}2H_2O
2H_2+O_2\xlongequal{点燃}2H_2O  ??  2H_2+O_2=2H_2O
2H_2+O_2\xlongequal{点燃}2H_2O  !?  2H_2+O_2\xlongequal{电解}2H_2O
2NaHCO_3\overset{\Delta}{=}Na_2CO_3+H_2O+CO_2\uparrow  ==  \ce{2NaHCO3 ->[\Delta] Na2CO3 + CO2↑ + H2O}
N_2+3H_2\rightleftharpoons2NH_3  ==  3H_2+N_2 ⇌ 2NH_3
N_2+3H_2\rightleftharpoons2NH_3  !?  N_2+3H_2=2NH_3
Ag^++Cl^-=AgCl\downarrow  ==  Cl^- + Ag^+ \to AgCl↓
Ag^++Cl^-=AgCl\downarrow  ??  Ag^++Cl^-=AgCl
Ag^++Cl^-=AgCl\downarrow  !?  Ag+Cl=AgCl\downarrow
H^++OH^-=H_2O  ==  OH- + H+ = H2O
2Fe^{2+}+Cl_2=2Fe^{3+}+2Cl^-  !=  Fe^{2+}+Cl_2=Fe^{3+}+2Cl^-
Cu^{2+}+2e^-=Cu  ==  2e^- + Cu^{2+} → Cu
Zn-2e^-=Zn^{2+}  =?  Zn=Zn^{2+}+2e^-
Zn-2e^-=Zn^{2+}  !?  Zn+2e^-=Zn^{2+}
C(s)+O_2(g)=CO_2(g)  !?  C+O_2=CO_2
C(s)+O_2(g)=CO_2(g) \Delta H=-393.5 kJ/mol  !?  C(s)+O_2(g)=CO_2(g) \Delta H=+393.5 kJ/mol
-92 kJ/mol  !=  +92 kJ\cdot mol^{-1}
-92 kJ/mol  ==  \Delta H=-92 kJ\cdot mol^{-1}
0.1 mol/L  ==  0.1 M
0.1 mol/L  ==  100 mmol/L
0.1 mol/L  !=  0.1 mol
0.05 mol/(L\cdot min)  ==  0.05 mol\cdot L^{-1}\cdot \min^{-1}
22.4 L  ==  22400 mL
6.02\times10^{23}  =?  N_A
2N_A  =?  1.204\times10^{24}
94.1\%  ??  94\%
\frac{100a}{b}\%  ==  \frac{a}{b}\times100\%
\frac{4M}{N_Aa^3}  ==  \frac{4M}{a^3 N_A}
\frac{c(CO)}{c(CO_2)}  !?  \frac{c(CO_2)}{c(CO)}
\frac{[CO][H_2O]}{[CO_2][H_2]}  !?  \frac{[C][O][H_2O]}{[CO_2][H_2]}
\frac{[NO]^2}{[N_2][O_2]}  !?  \frac{N^2O^2}{N_2O_2}
+3  ==  3
+3  !=  -3
O_2^-  !?  O2-
Fe^{12+}  !?  Fe^{2+}
BCA  !?  ABC
"""

BIOLOGY = r"""
AaBb  ==  \mathrm{AaBb}
AaBb  ==  BbAa
AaBb  =?  aABb
AaBb  !=  Aabb
Aabb  !=  aabb
Aabbcc  !=  aabbcc
AaBb  !?  ABab
AaBb  =?  DdEe
AA  !?  aa
X^AX^a  ==  X^{A}X^{a}
X^AX^a  !=  X^aX^a
X^AY  !?  XY^A
AaX^BY  !=  AaX^bY
I^Ai  !?  I^Bi
AA 或 Aa  ==  Aa \text{ or } AA
AA 或 Aa  !?  Aa
AA、Aa  !?  AA
Aa\times aa  !?  AA\times aa
Aa\times Bb  !?  AB\times ab
\frac{1}{4}AA  !?  \frac14 A^2
\frac12 Aa+\frac12 Bb  !?  \frac12 aA+\frac12 Ab
3:1  ==  3：1
3:1  ==  6:2
3:1  !?  3
1:2  !?  \frac12
3/16  ==  \frac{3}{16}
3/16  !=  \frac{9}{16}
46  !=  47
2^n  !?  2n
2n  !?  2N
ATP  !?  ADP
ATP  !?  atp
mRNA  !?  tRNA
DNA  !?  AND
mitochondria  ==  Mitochondria
cell membrane  ==  \text{Cell Membrane}
mitochondria  =?  mitochondrion
silent  !?  listen
线粒体  ==  “线粒体”
线粒体  !?  线粒体和叶绿体
线粒体  !?  线粒体或叶绿体
线粒体、叶绿体  =?  叶绿体和线粒体
细胞质基质  !?  细胞质
能  !=  不能
不能  !=  能
是  !=  否
显性  !=  隐性
CO_2  ==  CO₂
Aaaaaa  !?  aaaaaa
C_3  !?  C_5
"""

COMPETITION = r"""
p=2,3,7  ==  p\in\{7,3,2\}
(1,4),(2,4)  ==  (2,4),(1,4)
\frac n2; 2n-2  !?  2n-2; \frac n2
\ln2  ==  \log 2\approx0.69
270-\theta  ==  270^\circ-\theta
\frac13  ==  0.33333
\frac13  !=  0.333
\pi  ==  3.14159
\sqrt2  ==  1.41421
10000  !=  10001
100000  !=  100001.0
10^{-7}  !=  2\times10^{-7}
0  !=  0.00000001
0.5  !=  50
50  !=  0.5
1.5  ==  1,5
1,5  ==  \frac32
15  !=  1,5
1.5  ==  1{,}5
18  ==  \$18
18  ==  18.00
30  ==  30^\circ
(1,3)  ==  1<x<3
(\frac13,2)  ==  (0.33333,2)
[0,\frac13]  ==  [0,0.33333]
\frac{x}{3}  ==  0.33333x
\frac{1}{2024}  !=  \frac{1}{2025}
\frac{10000}{10001}  !=  \frac{10001}{10002}
2024!  ==  2024\cdot2023!
\binom{2024}{1012}  ==  \frac{2024!}{(1012!)^2}
"""


def rows(table):
    return [re.split(r"  ([=!?]{2})  ", line) for line in table.strip().split("\n")]


def faults(table, **settings):
    verdicts = [(key, sign, answer, compare_values(key, answer, **settings)) for key, sign, answer in rows(table)]
    return [f"{key}  {sign}  {answer}: {one}" for key, sign, answer, one in verdicts if one.right not in ALLOWED[sign]]


@pytest.mark.parametrize("subject", ["math", "physics", "chemistry", "biology"])
def test_verdicts(subject):
    assert faults(globals()[subject.upper()], subject=subject) == []


def test_words_are_read_in_linear_time():
    assert compare_values("the same " * 60 + "+ 1", "5").right is None


def test_verdicts_with_a_tolerance():
    assert faults(COMPETITION, relative_tolerance=1e-4) == []


@pytest.mark.parametrize("table", [PHYSICS, CHEMISTRY, BIOLOGY], ids=["physics", "chemistry", "biology"])
def test_no_wrong_answer_is_awarded_when_the_subject_is_not_known(table):
    wrong = [(key, answer) for key, sign, answer in rows(table) if sign.startswith("!")]
    assert [pair for pair in wrong if compare_values(*pair, subject="").right] == []
