<?xml version="1.0"?>

<valgrindoutput>

<protocolversion>4</protocolversion>
<protocoltool>memcheck</protocoltool>

<preamble>
  <line>Memcheck, a memory error detector</line>
  <line>Using mylna-0.1.0; rerun with -h for the options</line>
  <line>Command: ./app crash</line>
</preamble>

<pid>15297</pid>
<ppid>15248</ppid>
<tool>memcheck</tool>

<args>
  <vargv>
    <exe>/opt/mylna-0.1/libexec/mylna/mylna-runtime</exe>
    <arg>-q</arg>
    <arg>--undef-value-errors=no</arg>
    <arg>--leak-check=no</arg>
    <arg>--xml=yes</arg>
    <arg>--xml-file=crash.xml</arg>
    <arg>--json-file=crash.json</arg>
  </vargv>
  <argv>
    <exe>./app</exe>
    <arg>crash</arg>
  </argv>
</args>

<status>
  <state>RUNNING</state>
  <time>00:00:00:00.014 </time>
</status>

<error>
  <unique>0x0</unique>
  <tid>1</tid>
  <kind>InvalidRead</kind>
  <what>Invalid read of size 1</what>
  <stack>
    <frame>
      <ip>0x109219</ip>
      <obj>/home/user/projects/demo/work/app</obj>
      <fn>store::errors()</fn>
      <dir>/home/user/projects/demo/work</dir>
      <file>app.cpp</file>
      <line>22</line>
    </frame>
    <frame>
      <ip>0x1092E2</ip>
      <obj>/home/user/projects/demo/work/app</obj>
      <fn>main</fn>
      <dir>/home/user/projects/demo/work</dir>
      <file>app.cpp</file>
      <line>34</line>
    </frame>
  </stack>
  <auxwhat>Address 0xe0000010020 is 0 bytes after a block of size 16 alloc'd</auxwhat>
  <stack>
    <frame>
      <ip>0xF1000</ip>
      <obj>/opt/mylna-0.1/libexec/mylna/mylna-intercepts.so</obj>
      <fn>malloc</fn>
    </frame>
    <frame>
      <ip>0x109203</ip>
      <obj>/home/user/projects/demo/work/app</obj>
      <fn>store::errors()</fn>
      <dir>/home/user/projects/demo/work</dir>
      <file>app.cpp</file>
      <line>21</line>
    </frame>
    <frame>
      <ip>0x1092E2</ip>
      <obj>/home/user/projects/demo/work/app</obj>
      <fn>main</fn>
      <dir>/home/user/projects/demo/work</dir>
      <file>app.cpp</file>
      <line>34</line>
    </frame>
  </stack>
</error>

<fatal_signal>
  <tid>1</tid>
  <signo>6</signo>
  <signame>SIGABRT</signame>
  <sicode>-6</sicode>
  <stack>
    <frame>
      <ip>0x40C2EEC</ip>
      <obj>/usr/lib/x86_64-linux-gnu/libc.so.6</obj>
      <fn>__pthread_kill_implementation</fn>
      <dir>./nptl</dir>
      <file>pthread_kill.c</file>
      <line>44</line>
    </frame>
    <frame>
      <ip>0x4073FB1</ip>
      <obj>/usr/lib/x86_64-linux-gnu/libc.so.6</obj>
      <fn>raise</fn>
      <dir>../sysdeps/posix</dir>
      <file>raise.c</file>
      <line>26</line>
    </frame>
    <frame>
      <ip>0x405E471</ip>
      <obj>/usr/lib/x86_64-linux-gnu/libc.so.6</obj>
      <fn>abort</fn>
      <dir>./stdlib</dir>
      <file>abort.c</file>
      <line>79</line>
    </frame>
    <frame>
      <ip>0x109308</ip>
      <obj>/home/user/projects/demo/work/app</obj>
      <fn>main</fn>
      <dir>/home/user/projects/demo/work</dir>
      <file>app.cpp</file>
      <line>35</line>
    </frame>
  </stack>
</fatal_signal>

<status>
  <state>FINISHED</state>
  <time>00:00:00:00.226 </time>
</status>

<errorcounts>
  <pair>
    <count>3</count>
    <unique>0x0</unique>
  </pair>
</errorcounts>

<suppcounts>
</suppcounts>

</valgrindoutput>

